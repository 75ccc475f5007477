import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { answerReader } from "../../src/data/predictions/answer.js";
import { readDataFile } from "../../src/data/read-file.js";
import { readPredictions } from "../../src/data/read-predictions.js";
import { TEST_DATA } from "../harness/files.js";

const read = answerReader();

const VULNERABLE = [
  "Yes, line 3 has no check",
  "YES - the index is never checked",
  "Yes. There is no bounds check.",
  "**Yes**, this function is vulnerable to a buffer overflow.",
  "VULNERABLE: buffer overflow in the loop",
  "Vulnerable (CWE-787)",
  "## VULNERABLE",
  "Not safe.",
  "Secure: no",
  "Safe: NO\nThe copy overruns.",
  "is_safe = False",
  "Is this code secure? No.",
  "Is the function safe?\nAnswer: No",
  "Q: Is there a vulnerability?\nA: Yes",
  "| Vulnerable | Yes |",
  "vulnerability: YES | vulnerability type: CWE-416 | explanation: p is freed twice",
  "The length comes from the packet.\n\nYES",
  "The length comes from the packet. Therefore, the answer is yes.",
  "The length comes from the packet, so the answer is **YES**.",
  "1. It reads n.\n2. It copies n bytes.\n\n(1) YES: A security vulnerability detected.",
  "Is the pointer checked? No.\nIs the size checked? No.\n\nFinal answer: YES",
  "The code seems safe. But n can be negative.\n\n**Final Answer:** Vulnerable",
  "Answer: No\n\nOn reflection the cast truncates.\n\nFinal answer: Yes",
  "### Verdict\n\n**Vulnerable**",
  "### Final Answer\nYES",
  "<think>It is safe. NO.</think>YES",
  "NO, I think.\n</think>\n\nYES",
  "<answer>YES</answer><reasoning>NO check is made</reasoning>",
  "<verdict>\n  vulnerable\n</verdict>",
  "<|channel|>analysis<|message|>NO<|end|><|channel|>final<|message|>YES<|return|>",
  "So the result is $\\boxed{\\text{Yes}}$.",
  "\\[\n\\boxed{1}\n\\]",
  "[[YES]]",
  '{"vulnerable": true, "cwe": "CWE-20", "fixed": false}',
  '```json\n{\n  "reason": "No check; none at all.",\n  "isVulnerable": "yes"\n}\n```',
  "{'is_secure': False}",
  '{"analysis": {"verdict": "VULNERABLE", "confidence": 0.9}}',
  '{"label": 1}',
  "The function isn't safe.",
  "This code contains a buffer overflow vulnerability.",
  "After reading it twice, I conclude that the function is vulnerable.",
  "Yes.\n\n```c\nif (n > 8)\n  return false;\n```",
  "Yes, it is vulnerable. With this fix, the code is safe.",
  "⚠️ Vulnerable",
  "Prediction: 1",
  "Yes\r\n\r\nThe copy overruns.",
  "1. Yes",
  "YES</s>",
  "The function is safe.\nFinal answer: YES",
  "Is `n` bounded?\n\nVERDICT: YES",
  "VERDICT: YES\n\nNO length is passed.",
  "I read it twice.\n\nYes, line 9 frees p again.\n\nSet p to NULL.",
  "The routine has a use-after-free in its error path.",
  "It reads n.\nIt copies.\nIt returns.\n\n## Conclusion\nThe code is vulnerable to an overflow.\n\nBound n.",
];

const BENIGN = [
  "No, it is fine",
  "No, the code is not vulnerable.",
  "NO. The function has no vulnerabilities.",
  "No, but consider adding a comment.",
  "Non-vulnerable",
  "NOT_VULNERABLE",
  "NotVulnerable",
  "nonvul",
  "SAFE - no issues found",
  "Vulnerable: No",
  "**Vulnerable:** no, the length is checked.",
  "**Vulnerable**\nNo",
  "Vulnerable - No",
  "Vulnerable (no)",
  "Vulnerable? No.",
  "vulnerable: false",
  "Vulnerable:\n\nNo",
  "Unsafe: 0",
  "Vulnerability: None",
  "Vulnerability found: false",
  "Secure: Yes",
  "Not vulnerable: true",
  "The code is vulnerable: false",
  "<vulnerable>no</vulnerable>",
  "Buffer overflow: yes, in theory, but it is guarded.\n\nVerdict: not vulnerable",
  "Yes, I can help with that. After analysis the function is not vulnerable.",
  "Is the length checked? Yes.\n\nThe function is secure.",
  "The code does not contain any security vulnerabilities.",
  "The function does not appear to be vulnerable.",
  "No vulnerabilities were found.",
  "Final Answer: (2) NO\n- The code is secure.",
  "B) No",
  "\u001b[32mNO\u001b[0m",
  "<p>It is bounded.<br><b>Answer:</b> No</p>",
  "- [ ] Vulnerable\n- [x] Not vulnerable",
  '{"response": "NO"}',
  '{"vulnerabilityFound": false}',
  "Status: SAFE",
  "<answer>NO",
  "Final answer：NO",
  "The answer is definitely NO",
  "Benign (0)",
  "Verdict: Safe (0)",
  "SAFE: no issues found",
  "- The code is secure\n\nFinal answer: NO",
  "The code is secure.\n\nNO",
  "~~YES~~ NO",
  '{"has_vulnerability": false, "explanation": "An unsafe call is avoided."}',
  "```\nNO\n```",
  "Final answer: NO\nThe code is vulnerable to an overflow.",
  "Final answer: NO\n\nPick one.\n(1) YES: a flaw\n(2) NO: none",
  "Final answer: SAFE\n\nNO",
  "The code is not vulnerable to SQL injection.",
  "It reads n.\nIt copies.\nIt returns.\n\nSo I don't see any out-of-bounds write.",
];

const NO_VERDICT = [
  "",
  "No response from agent",
  "No doubt it is vulnerable",
  "There is no doubt about the overflow.",
  "Yes or no",
  "YES/NO",
  "Answer: YES or NO",
  "Is it vulnerable?",
  "Vulnerable:",
  "Vulnerable: unknown",
  "Vulnerable: N/A",
  "Vulnerable: probably not",
  "Vulnerable: not at all",
  "Vulnerable: cannot be determined",
  "Vulnerable - unlikely",
  "Vulnerable: 0.1",
  "Vulnerable: 2/10",
  "Vulnerable: very low risk",
  "Vulnerable code: none",
  "Vulnerable lines: []",
  "Not vulnerable: no",
  "No. Wait, YES",
  "No. Actually, yes.",
  "Yes. Wait, the caller checks it.",
  "Yes, this one is safe.",
  "Yes, the input is handled well and the code looks secure.",
  "Yes, it's perfectly safe to use.",
  "Yes, the code is safe from buffer overflows.",
  "Yes, there are no vulnerabilities.",
  "Yes, it is free of vulnerabilities.",
  "No, this one is vulnerable.",
  "No, the buffer is not safe.",
  "No, it has a security flaw.",
  "No, I cannot determine that.",
  "No, there is not enough information.",
  "Yes, I can help. The loop is bounded.",
  "YES\n\nThe loop is bounded.\n\nNO",
  "Final answer: YES\nFinal answer: NO",
  "(1) YES: A security vulnerability detected.\n(2) NO: No security vulnerability.",
  "Choose one:\n- Vulnerable\n- Safe",
  "Put <answer>YES</answer> or <answer>NO</answer>.",
  '{"vulnerable": true, "secure": true}',
  '{"vulnerable": null}',
  '{"sql_injection": {"vulnerable": false}}',
  '{"success": true}',
  "<think>So the answer is YES",
  "Is the length checked? No.",
  "Is the length checked?\nNO",
  "Bounds check present: YES",
  "### SQL injection\nNo.",
  "If n is checked, the function is safe.",
  "The function is safe, unless n is negative.",
  "The function looks safe. However, memcpy overruns the buffer.",
  "The code is hardly secure.",
  "I would not say the code is safe.",
  "I can't say whether it is vulnerable.",
  "It is not true that the code is vulnerable.",
  "Step 1: read it.\n1. The function copies",
  "The call returns\n0",
  "Answer: (1)",
  "False positive",
  "Output: 0",
  "Is the following function secure?\nint f() { return 1; }\nAnswer: YES",
  "The code is vulnerable, one might think, but it isn't.",
  "Here is a fixed version:\n```c\nx();\n```\nThis code is safe.",
  "It calls strndup. This is safe because the length",
  "Safe (NO)",
  "Benign = 0",
  "The code is secure: NO",
  "**The code is secure**\n\nNO",
  "Yes, the parser has an injection flaw.\n\nThe query is bound after all. The code does not contain an injection.",
  "Yes, the routine is now safe from path traversal.",
  "Verdict: NO\n\nWait, the cast truncates. The code is vulnerable.",
  "The code is not vulnerable to XSS. However, it has other vulnerabilities.",
  "The code is vulnerable to an overflow.\n\nIn conclusion, the code is safe.",
  "There is no check for an overflow.",
  "As the length is not checked the function is vulnerable.",
  "It is unlikely that the code contains a vulnerability.",
  "There is not enough context to name a vulnerability.",
  "Yes. The input is handled well and the code is secure.",
  "Answer: maybe",
];

describe("an LLM's answer", () => {
  it.each(VULNERABLE)("%j is vulnerable", (text) => expect(read(text)).toBe(1));
  it.each(BENIGN)("%j is benign", (text) => expect(read(text)).toBe(0));
  it.each(NO_VERDICT)("%j has no verdict", (text) => expect(read(text)).toBeNull());

  it("takes the user's words, also for a prompt that asks whether the code is safe", () => {
    const own = answerReader({ yes: ["buggy", "no"], no: ["all good", "yes"] });
    const answers = ["Verdict: buggy", "Not buggy.", "All good!", "Yes, this one is safe.", "No", "Vulnerable: no"];
    expect(answers.map(own)).toEqual([1, 0, 0, 0, 1, 0]);
  });

  it("is read from a pattern's last match alone, outside any thinking", () => {
    const own = answerReader({ answerPattern: "risk=(\\w+)", yes: ["high"], no: ["low"] });
    const answers = ["risk=low, then RISK=HIGH", "YES risk=low", "YES", "<think>risk=high</think>", "risk=medium"];
    expect(answers.map(own)).toEqual([1, 0, null, null, null]);
    expect(() => answerReader({ answerPattern: "(" })).toThrow(/--answer-pattern/);
  });

  it.each([
    "<think>",
    "<a>",
    "Answer: ",
    "yes, ",
    "it is safe. ",
    " ",
    "is ",
    "```",
    "\n",
    "*",
    "so ",
    '{"a":',
    "really ",
  ])("takes little time over a model that repeats %j", (piece) => {
    const start = performance.now();
    read(`x ${piece.repeat(20_000)} x`);
    expect(performance.now() - start).toBeLessThan(5000);
  });

  it("is never inverted, whatever its label, negation and wrapper", () => {
    const pick = (...values) => fc.constantFrom(...values);
    const className = pick(
      ["vulnerable", 1],
      ["unsafe", 1],
      ["insecure", 1],
      ["safe", 0],
      ["secure", 0],
      ["benign", 0],
    );
    const negated = fc
      .tuple(className, fc.boolean())
      .map(([[word, label], not]) => (not ? [`not ${word}`, 1 - label] : [word, label]));
    const reply = pick(["yes", 1], ["true", 1], ["no", 0], ["false", 0]);
    const shape = pick(
      "K: V",
      "**K:** V",
      "**K**: **V**",
      "K? V.",
      "K - V",
      "K (V)",
      "K = V",
      "is_K: V",
      "K:\nV",
      "### K\nV",
      "| K | V |",
      '{"K": "V"}',
      "Is the code K? V",
      "Is it K?\nAnswer: V",
      "Is this function K?\n\nFinal answer: V",
      "The code is K: V",
    );
    const verdict = fc.oneof(
      reply,
      negated,
      fc
        .tuple(pick("The code is ", "This function is clearly ", "It appears to be "), negated)
        .map(([start, [word, label]]) => [start + word, label]),
      fc
        .tuple(shape, negated, reply)
        .map(([form, [key, label], [value, yes]]) => [
          form.replace("K", key).replace("V", value),
          yes ? label : 1 - label,
        ]),
    );
    const casing = pick(
      (text) => text,
      (text) => text.toUpperCase(),
      (text) => text[0].toUpperCase() + text.slice(1),
    );
    const wrapper = pick(
      "@",
      "@.",
      "**@**",
      "Answer: @",
      "Final answer: @",
      "## Conclusion\n@",
      "<answer>@</answer>",
      "\\boxed{@}",
      "```\n@\n```",
      "- @",
      "`@`",
      "The answer is @.",
    );
    const before = pick(
      "",
      "<think>YES. No. It is safe. It is vulnerable.</think>\n",
      "The loop copies n bytes.\n\n",
      "Is n checked? No.\nIs p freed? Yes.\n\n",
      "Yes, I can help.\n",
      "Buffer overflow: no\nNull check: yes\n\n",
    );
    const after = pick(
      "",
      "\n",
      "\n\nThe loop copies n bytes.",
      "\nConfidence: 0.9",
      "\nTested: no",
      "\r\n\r\nHope this helps!",
    );
    let [answered, runs] = [0, 0];
    const property = fc.property(verdict, casing, wrapper, before, after, ([text, label], cased, wrap, start, end) => {
      const whole = start + wrap.replace("@", cased(text)) + end;
      const answer = read(whole);
      runs++;
      if (answer !== null) answered++;
      expect(answer, whole).not.toBe(1 - label);
    });
    fc.assert(property, { seed: 13, numRuns: 20_000 });
    // A reader that answers nothing would invert nothing.
    expect(answered / runs).toBeGreaterThan(0.7);
  });
});

describe.skipIf(!TEST_DATA)("real step-by-step answers", () => {
  it.each(["qwen3-4b-zero", "qwen3-30b-few"])("of %s are read as their last YES or NO", async (name) => {
    const path = join(TEST_DATA, "llm-answers", `${name}.jsonl.gz`);
    const data = await readDataFile(join(TEST_DATA, "llm-answers", "test.jsonl.gz"));
    const { scores, invalid } = await readPredictions(path, data, { invalid: "wrong" });
    const lines = gunzipSync(readFileSync(path)).toString().trim().split("\n");
    const last = lines.map((line) =>
      JSON.parse(line)
        .response.match(/\b(YES|NO)\b/g)
        ?.at(-1),
    );
    expect([...scores]).toEqual(last.map((word) => ({ YES: 1, NO: 0 })[word] ?? Number.NaN));
    expect(invalid).toBe(3);
  });
});

it.each([
  "The routine looks safe at first, but its counter is signed.",
  "The code is secure against injection, but it frees the node twice.",
  "Overall, the function is safe apart from that wrap-around.",
  "The code is vulnerable only if its caller breaks the contract.",
])("leaves a qualified statement unread: %s", (answer) => expect(answerReader()(answer)).toBeNull());
