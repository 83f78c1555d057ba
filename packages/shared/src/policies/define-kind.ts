import type * as z from 'zod';

/**
 * Whose agent acts on a kind, which decides the snapshots that it joins. A `server` kind joins none. All but
 * `mesh` and `server` are traffic kinds: their documents name a `service`, and may add `caller`, `match` and `mode`.
 */
export type Enforcer = 'caller' | 'service' | 'both' | 'caller-if-named' | 'first-agent' | 'mesh' | 'server';

export interface KindDefinition<Spec extends z.ZodObject = z.ZodObject, By extends Enforcer = Enforcer> {
  label: string;
  help: string;
  enforcedBy: By;
  /** Whether `mode: shadow` has a meaning: the policy refuses calls, so it can count them instead. */
  canShadow: boolean;
  spec: Spec;
  summary(this: void, spec: z.output<Spec>): string;
}

export function defineKind<Spec extends z.ZodObject, By extends Enforcer>(
  definition: KindDefinition<Spec, By>,
): KindDefinition<Spec, By> {
  return definition;
}
