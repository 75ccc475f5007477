import { createRequire } from "node:module";
import Ajv from "ajv";

const require = createRequire(import.meta.url);
const ajv = new Ajv({ schemaId: "id", meta: false, allErrors: true, format: "full" });
ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
const validate = ajv.compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));

/** Where a log departs from the schema of SARIF 2.1.0. */
export function sarifErrors(log) {
  return validate(log) ? [] : validate.errors.map(({ dataPath, message }) => `${dataPath} ${message}`);
}
