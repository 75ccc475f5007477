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
    ...["raw_preds", "predict", "predicted_class", "flag", "verdict", "answer"],
  ],
  /** An LLM's own text, which gives way to an answer that was parsed from it. */
  response: [
    ...["response.body.choices.0.message.content", "choices.0.message.content", "response", "output"],
    ...["completion", "generated_text", "model_output", "model_response", "llm_output", "llm_response"],
  ],
  lines: ["pred_lines", "predicted_lines", "ranked_lines", "suspect_lines", "pred_line", "predicted_line", "lines"],
  /** Some files keep the true label under these names, and some the predicted one. */
  label: ["label", "labels", "y", "is_vulnerable", "vulnerable"],
  truth: ["target", "y_true", "true_label", "ground_truth", "gold", "gold_label", "truth", "actual", "vul", "is_vul"],
} as const;
