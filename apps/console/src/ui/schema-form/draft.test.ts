import { KIND_NAMES } from '@ballast/shared/policies/kinds';
import { parsePolicy } from '@ballast/shared/policies/parse-policy';
import { POLICY_SCHEMAS } from '@ballast/shared/policies/policy';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { draftProblems, fromDraft, toDraft } from './draft.ts';

const schemaOf = (type) => z.toJSONSchema(type, { io: 'input' });
const roundTrip = (schema, value) => fromDraft(schema, toDraft(schema, value));

test.each(KIND_NAMES)('an untouched %s form means the same as leaving every field out', (kind) => {
  const schema = schemaOf(POLICY_SCHEMAS[kind]);
  const document = { kind, name: 'a', ...('service' in schema.properties && { service: 'b' }) };
  const { policy, problems } = parsePolicy(document);
  const fromForm = parsePolicy(roundTrip(schema, document));
  if (policy) expect(fromForm.policy).toEqual(policy);
  else expect(problems.length).toBeGreaterThanOrEqual(fromForm.problems?.length ?? 0);
});

test.each([
  { kind: 'retry', match: { methods: ['GET', 'HEAD'], headers: { a: '1', b: '' } }, spec: { statuses: [] } },
  { kind: 'breaker', caller: 'c', mode: 'shadow', spec: { probe: {}, replayFailed: true, fatal: [507] } },
  { kind: 'degrade', spec: { action: 'respond', body: ' [] \n', headers: { 'content-type': 'a/b, c' } } },
  { kind: 'balance', spec: { weights: { 'a:1': 3 } } },
  { kind: 'access', spec: { allow: [] } },
])('opening and saving a $kind policy changes nothing', (document) => {
  const { policy } = parsePolicy({ name: 'a', service: 'b', ...document });
  expect(policy).toBeDefined();
  expect(parsePolicy(roundTrip(schemaOf(POLICY_SCHEMAS[policy.kind]), policy)).policy).toEqual(policy);
});

test('lists of objects, maps of objects and unions survive', () => {
  const schema = schemaOf(
    z.object({
      steps: z.array(z.object({ name: z.string(), undo: z.object({ path: z.string() }).optional() })),
      tiers: z.record(z.string(), z.object({ weight: z.number(), priority: z.enum(['high', 'low']) })),
      limits: z.array(z.union([z.number(), z.literal('auto'), z.object({ max: z.number() })])),
    }),
  );
  const value = {
    steps: [{ name: 'a', undo: { path: '/b' } }, { name: '12' }],
    tiers: { gold: { weight: 0.5, priority: 'high' } },
    limits: [0, 'auto', { max: 3 }],
  };
  expect(roundTrip(schema, value)).toEqual(value);
});

test('text in a number field reaches validation as it was typed', () => {
  expect(fromDraft({ type: 'integer' }, { text: ' 3x ' })).toBe('3x');
});

test('a repeated or missing key is reported, not dropped', () => {
  const entries = ['a', 'a ', ''].map((key) => ({ key, draft: { text: 'x' } }));
  expect(draftProblems(schemaOf(z.record(z.string(), z.string())), { text: '', entries })).toEqual([
    { path: ['a'], message: 'is given twice' },
    { path: [''], message: 'needs a name' },
  ]);
});
