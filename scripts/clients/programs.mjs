// Runs commands and servers as child processes.

import { execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';

/** Runs a command, and returns its output parsed as JSON Lines. Throws if it fails. */
export function runForJsonLines(program, ...args) {
  const output = execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 30 });
  return output.trimEnd().split('\n').map((line) => JSON.parse(line));
}

/** Runs a command with `--json` without blocking this process, and returns its report even if it fails. */
export function runForReport(program, ...args) {
  return json(spawn(program, [...args, '--json'], { stdio: ['ignore', 'pipe', 'ignore'] }).stdout);
}

/** Starts a server, calls `callback` with the URL that it prints, and stops it. */
export async function withServer(program, args, callback) {
  const server = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    for await (const line of createInterface(server.stdout)) {
      return await callback(line.match(/http:\/\/[\d.:]+/)[0]);
    }
    throw new Error(`${program} exited before it printed its URL`);
  } finally {
    server.kill();
  }
}
