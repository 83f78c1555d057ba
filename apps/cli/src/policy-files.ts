import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { describeProblem, type Problem } from '@ballast/shared/policies/parse-policy';
import {
  describeFault,
  MAX_POLICY_BYTES,
  type PlacedPolicy,
  type PolicyFile,
  parsePolicyFiles,
} from '@ballast/shared/policies/policy-file';
import { codeOf } from './errors.ts';

const POLICY_FILE = /\.(ya?ml|json)$/i;
const MAX_FILES = 20_000;
const CAUSES: Record<string, string> = { ENOENT: 'there is no such file or folder', EACCES: 'permission is denied' };

export async function loadPolicies(paths: string[]): Promise<{ policies: PlacedPolicy[]; faults: string[] }> {
  const { policies, faults } = parsePolicyFiles(await readPolicyFiles(paths));
  return { policies, faults: faults.map(describeFault) };
}

/** The server names a document by its position in the request; the user needs its file and line. */
export function faultsOnServer(policies: PlacedPolicy[], problems: (Problem & { index: number })[]): string[] {
  return problems.map((problem) => {
    const [place, message] = [policies[problem.index]?.placeOf(problem.path), describeProblem(problem)];
    return place ? describeFault({ ...place, message }) : message;
  });
}

/** Reads files, folders and `-` (standard input). A file that is reached twice counts once. */
async function readPolicyFiles(paths: string[]): Promise<PolicyFile[]> {
  const files: PolicyFile[] = [];
  let bytesLeft = MAX_POLICY_BYTES;

  async function read(name: string, stream: Readable): Promise<void> {
    const chunks: Buffer[] = [];
    for await (const chunk of stream) {
      bytesLeft -= chunk.length;
      if (bytesLeft < 0)
        throw new Error(`${name}: one change can hold at most 10 MiB of policies. Apply them in parts.`);
      chunks.push(chunk);
    }
    files.push({ name, text: new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)) });
  }

  const seen = new Set<string>();
  async function visit(path: string, isNamed: boolean): Promise<void> {
    try {
      if (path === '-') return await read('stdin', process.stdin);
      const found = await stat(path);
      if (!found.isDirectory() && !isNamed && !POLICY_FILE.test(path)) return;
      const identity = `${found.dev} ${found.ino}`;
      if (seen.has(identity)) return;
      if (seen.add(identity).size > MAX_FILES)
        throw new Error(`There are more than ${MAX_FILES} files and folders to read.`);
      if (!found.isDirectory()) return await read(path, createReadStream(path));
      // Hidden entries are editors' and tools' own: .git, lock files, the ..data of a Kubernetes volume.
      const names = (await readdir(path)).filter((name) => !name.startsWith('.'));
      for (const name of names.sort()) await visit(join(path, name), false);
    } catch (error) {
      throw explain(path === '-' ? 'stdin' : path, error);
    }
  }

  for (const path of new Set(paths)) await visit(path, true);
  return files;
}

function explain(name: string, error: unknown): unknown {
  const code = codeOf(error);
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return new Error(`${name} is not UTF-8 text. Save it as UTF-8.`);
  return code ? new Error(`Cannot read ${name}: ${CAUSES[code] ?? code}.`) : error;
}
