import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getTestTools } from './test-tools.mjs';
import { build, install, run } from './workspace.mjs';

/** @typedef {{ passed: number, failed: number, skipped: number }} Counts */

install();
build();
const lacking = await getTestTools();

const reports = mkdtempSync(join(tmpdir(), 'ballast-reports-'));
process.once('exit', () => rmSync(reports, { recursive: true }));
const total = { passed: 0, failed: 0, skipped: 0 };
/** @type {string[]} */
const summary = [];

/**
 * Every stage runs, so that one run shows all that is wrong. One that fails outside any test counts as one failure.
 * @param {string} name
 * @param {(report: string) => { succeeded: boolean, count?: () => Counts }} start
 */
function stage(name, start) {
  console.error(`\n── ${name} ──`);
  const report = join(reports, `${name}.json`);
  const began = performance.now();
  const { succeeded, count } = start(report);
  const counts = count && existsSync(report) ? count() : { passed: 0, failed: 0, skipped: 0 };
  total.passed += counts.passed;
  total.skipped += counts.skipped;
  total.failed += Math.max(counts.failed, succeeded ? 0 : 1);
  summary.push(`${succeeded ? 'ok    ' : 'FAILED'} ${name} (${Math.round((performance.now() - began) / 1000)} s)`);
}

/** @param {string} report */
const read = (report) => JSON.parse(readFileSync(report, 'utf8'));

for (const script of ['lint', 'typecheck'])
  stage(script, () => ({ succeeded: run('npm', ['run', '--silent', script]) }));

for (const project of ['unit', 'integration']) {
  stage(project, (report) => ({
    succeeded: run('vitest', [
      'run',
      '--project',
      project,
      '--reporter=default',
      '--reporter=json',
      `--outputFile=${report}`,
    ]),
    count() {
      const { numPassedTests: passed, numFailedTests: failed, numTotalTests } = read(report);
      return { passed, failed, skipped: numTotalTests - passed - failed };
    },
  }));
}

stage('browser', (report) => ({
  succeeded: run('playwright', ['test', '--reporter=list,json'], { PLAYWRIGHT_JSON_OUTPUT_FILE: report }),
  count() {
    const { expected, unexpected, flaky, skipped } = read(report).stats;
    return { passed: expected, failed: unexpected + flaky, skipped };
  },
}));

if (process.env.CI === 'true') total.failed += lacking.length;
console.log(['', ...summary, ...lacking.map((advice) => `*** ${advice}`)].join('\n'));
console.log(`${total.passed} passed, ${total.failed} failed, ${total.skipped} skipped`);
process.exitCode = total.failed > 0 ? 1 : 0;
