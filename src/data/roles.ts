/** The names that each column goes by in the datasets we know, in order of preference. */
export const COLUMN_NAMES = {
  func: ["func", "functionSource", "code", "function", "source_code", "processed_func"],
  before: ["func_before", "func_src_before"],
  after: ["func_after", "func_src_after"],
  label: ["target", "vul", "is_vul", "label", "is_vulnerable", "vulnerable"],
  idx: ["idx", "id", "index"],
  commit: ["commit_id", "commit_hash", "commit_sha", "commit"],
  project: ["project", "repo_name", "repo"],
  cwe: ["cwe", "cwe_id", "cwe_ids", "vul_type"],
  cve: ["cve", "cve_id", "cve_ids"],
  advisory: ["cve_desc", "cve_description", "advisory"],
  message: ["commit_message", "commit_msg", "message"],
  date: ["commit_date", "date", "publish_date", "committer_date", "author_date"],
  language: ["language", "lang", "programming_language"],
  url: ["commit_url", "commit_link", "git_url", "codeLink"],
  repository: ["repo_url"],
  file: ["file_name", "file_path", "file", "path", "test_name"],
  context: ["context"],
} as const;

/** Names that can mean other things too. They count only where a file has none of the above, and if the value fits. */
export const LOOSE_NAMES = {
  func: [
    ...["func_body", "function_body", "func_code", "function_code", "code_snippet", "snippet", "method", "source"],
    ...["src", "content", "text", "input"],
  ],
  before: [
    ...["code_before", "code_before_change", "function_before", "method_before", "before", "old_code", "bad_code"],
    ...["vulnerable_code", "vuln_code", "vul_code", "vulnerable_func", "vul_func", "vulnerable_function", "vulnerable"],
    ...["buggy_code", "buggy", "insecure_code"],
  ],
  after: [
    ...["code_after", "code_after_change", "function_after", "method_after", "after", "new_code", "good_code"],
    ...["fixed_code", "fix_code", "patched_code", "fixed_func", "patched_func", "fixed_function", "patched_function"],
    ...["fixed", "patched", "secure_code", "safe_code"],
  ],
  label: [
    "labels",
    "true_label",
    "ground_truth",
    "y_true",
    "is_vuln",
    "vuln",
    "has_vulnerability",
    "before_change",
    "real_vulnerability",
  ],
} as const;

/** The names that each column of a predictions file goes by, in order of preference. */
export const PREDICTION_NAMES = {
  idx: ["idx", "custom_id", "id", "index", "sample_id", "func_id"],
  probability: [
    ...["probability", "prob", "proba", "probs", "probabilities", "p", "y_prob", "y_proba", "pred_prob", "pred_proba"],
    ...["predicted_probability", "p_vulnerable", "prob_vulnerable", "p_vul", "prob_vul", "vul_prob", "vuln_prob"],
    ...["prob_1", "proba_1", "p_1"],
  ],
  /** A second logit says nothing without the first. */
  benignLogit: ["logit_0", "logits_0", "logit_benign"],
  vulnerableLogit: ["logit_1", "logits_1", "logit_vulnerable"],
  logit: ["logit", "logits", "margin", "log_odds"],
  /** What `predict` calls a score that only ranks the rows. */
  "any-scale": ["rank_score"],
  score: ["score", "scores", "y_score", "pred_score", "confidence"],
  answer: [
    ...["prediction", "predictions", "pred", "preds", "predicted", "y_pred", "y_hat", "pred_label", "predicted_label"],
    ...["raw_preds", "predict", "predicted_class", "flag", "verdict", "answer", "identified_by_tool"],
  ],
  /** An LLM's own text, which gives way to an answer that was parsed from it. */
  response: [
    ...["response.body.choices.0.message.content", "choices.0.message.content", "response", "output"],
    ...["completion", "generated_text", "model_output", "model_response", "llm_output", "llm_response"],
  ],
  lines: ["pred_lines", "predicted_lines", "ranked_lines", "suspect_lines", "pred_line", "predicted_line", "lines"],
  lineScores: ["line_scores", "line_probs", "line_probabilities"],
  /** Where one of these varies, the file holds several runs. */
  run: ["seed", "run", "epoch", "model"],
  /** Some files keep the true label under these names, and some the predicted one. */
  label: ["label", "labels", "y", "is_vulnerable", "vulnerable"],
  truth: [
    "target",
    "y_true",
    "true_label",
    "ground_truth",
    "gold",
    "gold_label",
    "truth",
    "actual",
    "vul",
    "is_vul",
    "real_vulnerability",
  ],
} as const;

/** The column names that only a detector's output has. */
export const PREDICTED_NAMES = (["probability", "logit", "score", "answer", "response"] as const).flatMap<string>(
  (role) => PREDICTION_NAMES[role],
);

export type Role = keyof typeof COLUMN_NAMES;

/** The roles whose column a user can name, with what it holds. `url` and `repository` only stand in for a commit or project. */
export const ROLE_HELP = {
  func: "the function's code",
  label: "the label, 1 for vulnerable",
  idx: "the row's id",
  before: "a pair's vulnerable code",
  after: "a pair's fixed code",
  commit: "the commit",
  project: "the project",
  cwe: "the CWE",
  cve: "the CVE, whose year stands in for a missing date",
  message: "the commit message",
  date: "the date",
  language: "the code's language",
  file: "the name of the source file",
  context: "the definitions that --context gives a detector, also as plain text",
} satisfies Partial<Record<Role, string>>;

export type ColumnChoices = Partial<Record<keyof typeof ROLE_HELP, string>>;

/** The names by which a table's header is recognised. `context` is left out, since it means too many things. */
export const KNOWN_NAMES: readonly string[] = [{ ...COLUMN_NAMES, context: [] }, LOOSE_NAMES, PREDICTION_NAMES]
  .flatMap(Object.values)
  .flat();
