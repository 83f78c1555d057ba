import { compilePathRule, type PathRule } from './path-rule.ts';
import type { TrafficPolicy } from './policy.ts';

/** What a policy's `match` can ask about a call. */
export interface CallFacts {
  readonly method: string;
  /** From `canonicalPaths`. */
  readonly paths: string[];
  readonly tenant: string | undefined;
  /** Every value of a header, by its lower-case name. */
  headerValues(name: string): string[];
}

/** Most specific first: named service, caller, tenants, headers, longest path, methods; then by name. */
export function bySpecificity(a: TrafficPolicy, b: TrafficPolicy): number {
  const rank = ({ service, caller, match }: TrafficPolicy) => [
    Number(service !== '*'),
    Number(caller !== undefined),
    Number(match?.tenants !== undefined),
    Object.keys(match?.headers ?? {}).length,
    match?.path?.replaceAll('*', '').length ?? 0,
    Number(match?.path?.includes('*') === false),
    Number(match?.methods !== undefined),
  ];
  const rankOfB = rank(b);
  const difference = rank(a)
    .map((value, i) => (rankOfB[i] as number) - value)
    .find((each) => each !== 0);
  return difference ?? Number(a.name > b.name) - Number(a.name < b.name);
}

interface Rule {
  position: number;
  path: PathRule | undefined;
  methods: string[] | undefined;
  tenants: Set<string> | undefined;
  headers: [string, string][];
}

/** Finds which policies' `match` a call fits. Rules are filed by path prefix, so a call meets few of them. */
export class Matcher {
  /** Most specific first. */
  readonly policies: TrafficPolicy[];
  private readonly byPrefix = new Map<string, Rule[]>();
  private longestPrefix = 0;

  constructor(policies: TrafficPolicy[]) {
    this.policies = policies.toSorted(bySpecificity);
    this.policies.forEach(({ match }, position) => {
      if (!match) return;
      const path = match.path === undefined ? undefined : compilePathRule(match.path);
      const prefix = path?.prefix ?? '';
      const rules = this.byPrefix.get(prefix) ?? [];
      const tenants = match.tenants && new Set(match.tenants);
      rules.push({ position, path, methods: match.methods, tenants, headers: Object.entries(match.headers ?? {}) });
      this.byPrefix.set(prefix, rules);
      this.longestPrefix = Math.max(this.longestPrefix, prefix.length);
    });
  }

  /** Names the set of policies that a call fits: calls with the same key get the same policies. */
  keyOf(call: CallFacts): string {
    if (this.byPrefix.size === 0) return '';
    let key = '';
    for (const path of call.paths) {
      for (let end = 0; end <= this.longestPrefix; ) {
        for (const rule of this.byPrefix.get(path.slice(0, end)) ?? []) {
          if (fits(rule, path, call)) key += `${rule.position},`;
        }
        if (end === path.length) break;
        const slash = path.indexOf('/', end + 1);
        end = slash < 0 ? path.length : slash;
      }
    }
    return key;
  }

  policiesFor(key: string): TrafficPolicy[] {
    const fitting = new Set(key.split(','));
    return this.policies.filter((policy, position) => !policy.match || fitting.has(String(position)));
  }
}

function fits(rule: Rule, path: string, call: CallFacts): boolean {
  if (rule.methods && !rule.methods.includes(call.method)) return false;
  if (rule.tenants && (call.tenant === undefined || !rule.tenants.has(call.tenant))) return false;
  if (rule.path && !rule.path.fits(path)) return false;
  return rule.headers.every(([name, wanted]) =>
    call.headerValues(name).some((value) => wanted === '*' || value === wanted),
  );
}
