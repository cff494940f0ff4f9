// Run with `a2ui-batch` on the PATH: node --test examples/promptfoo/checker.test.mjs
// A verdict that the program holds back until more input arrives fails a test by its timeout.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";
import gradeOutput from "./assertion.mjs";
import { Checker } from "./checker.mjs";

const VALID_RESPONSE = '<a2ui>root = Text("Hello")</a2ui>';
const INVALID_RESPONSE = '<a2ui>root = Txt("Hello")</a2ui>';

describe("a long-lived check process", { timeout: 60_000 }, () => {
  test("answers each line, also a malformed one, before the next is written", async (context) => {
    const child = spawn("a2ui-batch", ["check", "--json"], { stdio: ["pipe", "pipe", "inherit"] });
    context.after(() => child.kill());
    const verdictLines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    for (const [line, expectedStatus] of [
      [JSON.stringify({ response: VALID_RESPONSE }), "valid"],
      ['{"response": "unterminated', "unreadable"],
      ["not JSON", "unreadable"],
      [JSON.stringify({ response: "a".repeat(300_000) }), "no_ui"],
      [JSON.stringify({ response: INVALID_RESPONSE }), "invalid"],
    ]) {
      child.stdin.write(`${line}\n`);
      const { value } = await verdictLines.next();
      assert.equal(JSON.parse(value).status, expectedStatus);
    }
  });

  test("gives a conversation one verdict, and keeps no state between rows", async () => {
    const checker = new Checker();
    const update = '<a2ui>$/name = "Ada"</a2ui>';
    const messages = [
      { role: "assistant", content: VALID_RESPONSE },
      { role: "user", content: "My name is Ada." },
      { role: "assistant", content: update },
    ];
    const { status, turns } = await checker.checkRow({ messages });
    assert.deepEqual({ status, turns }, { status: "valid", turns: 2 });
    const { errors } = await checker.checkRow({ response: update });
    assert.equal(errors[0].code, "unknown_surface");
  });

  test("matches concurrent calls to their verdicts", async () => {
    const checker = new Checker();
    const ids = Array.from({ length: 2000 }, (_, index) => index);
    const calls = ids.map((id) =>
      checker.checkRow({ id, response: id % 3 ? VALID_RESPONSE : INVALID_RESPONSE }),
    );
    assert.deepEqual(
      (await Promise.all(calls)).map(({ id, status }) => [id, status]),
      ids.map((id) => [id, id % 3 ? "valid" : "invalid"]),
    );
  });

  test("rejects calls after the process has exited", async () => {
    const checker = new Checker(["--catalog", "absent.json"]);
    await assert.rejects(checker.checkRow({ response: VALID_RESPONSE }), /exited with 2/);
    await assert.rejects(checker.checkRow({ response: VALID_RESPONSE }), /exited with 2/);
  });

  test("grades outputs for promptfoo", async () => {
    for (const [output, assertions, expectedPass, expectedReason] of [
      [VALID_RESPONSE, undefined, true, /^valid$/],
      [INVALID_RESPONSE, undefined, false, /did you mean "Text"/],
      [VALID_RESPONSE, { required_components: ["Button"] }, false, /missing: Button/],
      [VALID_RESPONSE, { required_component: ["Button"] }, false, /unknown field/],
      ["Only prose.", undefined, false, /A2UI/],
      ["Only prose.", { expect_no_ui: true }, true, /^no_ui$/],
    ]) {
      const { pass, reason } = await gradeOutput(output, { config: { assertions } });
      assert.equal(pass, expectedPass, reason);
      assert.match(reason, expectedReason);
    }
  });
});
