// Keeps one `a2ui-batch check --json` process running, and sends it one row per call.
// The program prints one verdict per row, in input order, so a queue matches them to the calls.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export class Checker {
  #child;
  /** @type {PromiseWithResolvers<any>[]} */
  #pendingCalls = [];
  /** @type {Error | undefined} */
  #exitError;

  /** @param {string[]} flags Further flags of `check`. */
  constructor(flags = []) {
    const child = spawn("a2ui-batch", ["check", "--json", ...flags], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    this.#child = child;
    createInterface({ input: child.stdout }).on("line", (line) => {
      this.#pendingCalls.shift()?.resolve(JSON.parse(line));
      this.#updateReference();
    });
    child.on("error", (error) => this.#rejectCalls(error));
    child.on("close", (status, signal) => {
      this.#rejectCalls(new Error(`a2ui-batch exited with ${signal ?? status}`));
    });
    // A write fails only if the process has ended, which `close` reports.
    child.stdin.on("error", () => {});
    this.#updateReference();
  }

  /**
   * Returns the verdict on `row`, such as `{response: text}` or `{messages: chat}`.
   * @param {object} row
   * @returns {Promise<any>}
   */
  async checkRow(row) {
    if (this.#exitError) throw this.#exitError;
    this.#child.stdin.write(`${JSON.stringify(row)}\n`);
    const call = Promise.withResolvers();
    this.#pendingCalls.push(call);
    this.#updateReference();
    return call.promise;
  }

  /** Lets Node.js exit while no call is pending. The program then ends, as its input is closed. */
  #updateReference() {
    const method = this.#pendingCalls.length > 0 ? "ref" : "unref";
    this.#child[method]();
    this.#child.stdout[method]();
  }

  /** @param {Error} error */
  #rejectCalls(error) {
    this.#exitError ??= error;
    for (const call of this.#pendingCalls.splice(0)) call.reject(this.#exitError);
  }
}
