import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parsePolicyFiles } from './policy-file.ts';
import { policyJsonSchema, policyReference } from './reference.ts';

const DOCS = fileURLToPath(new URL('../../../../docs/', import.meta.url));

test('the reference page and the JSON Schema are up to date (to write them: npx vitest run reference -u)', async () => {
  await expect(policyReference()).toMatchFileSnapshot(`${DOCS}policy-reference.md`);
  await expect(`${JSON.stringify(policyJsonSchema(), undefined, 2)}\n`).toMatchFileSnapshot(
    `${DOCS}policy.schema.json`,
  );
});

test('every policy in the manual is valid', () => {
  const examples = readdirSync(DOCS)
    .filter((name) => name.endsWith('.md'))
    .flatMap((name) =>
      [...readFileSync(DOCS + name, 'utf8').matchAll(/```yaml\n(kind:.*?)```/gs)].map(([, text]) => ({ name, text })),
    );
  expect(examples.length).toBeGreaterThan(8);
  expect(examples.flatMap((example) => parsePolicyFiles([example]).faults)).toEqual([]);
});
