import { evaluatedFrom } from "../../src/report/json.js";
import { renderText } from "../../src/report/render/text.js";
import { auditDocument } from "../../src/report/views/audit/audit-document.js";
import { evaluationDocument } from "../../src/report/views/evaluation.js";
import { studyDocument } from "../../src/report/views/study/study-document.js";

/** What a terminal shows of each kind of result under --verbose. */
export const auditText = (audit) => renderText(auditDocument(audit), { verbose: true });
export const evaluationText = (result) => renderText(evaluationDocument(evaluatedFrom(result)), { verbose: true });
export const summaryText = (summary) => renderText(studyDocument(summary), { verbose: true });

export const oneLine = (text) => text.replace(/\s+/g, " ");
