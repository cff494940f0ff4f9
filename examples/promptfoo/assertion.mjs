// A promptfoo assertion that passes if the output is valid A2UI and meets `config.assertions`.

import { Checker } from "./checker.mjs";

// Add "--catalog", "catalog.json" for a catalog of your own.
const checker = new Checker(["--require-ui", "--feedback", "--assertions-field", "assertions"]);

/**
 * @param {string | object} output
 * @param {{config?: {assertions?: object}}} context
 * @returns {Promise<{pass: boolean, score: number, reason: string}>}
 */
export default async function gradeOutput(output, context) {
  const assertions = context.config?.assertions ?? {};
  const { status, score, feedback, errors } = await checker.checkRow({ response: output, assertions });
  // The score is 1 for a valid response with UI, and for prose under `expect_no_ui`.
  return { pass: score === 1, score, reason: feedback || errors[0]?.message || status };
}
