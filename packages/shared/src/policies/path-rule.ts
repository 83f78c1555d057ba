const ALREADY_CANONICAL = /^(\/[a-z0-9_~-][a-z0-9_~.-]*)+$/;
const ESCAPES = /(%[0-9a-f]{2})+/gi;

export function withoutQuery(target: string): string {
  const end = target.indexOf('?');
  return end < 0 ? target : target.slice(0, end);
}

function decode(text: string): string {
  return text.replace(ESCAPES, (run) => {
    const bytes = Uint8Array.from(run.slice(1).split('%'), (hex) => Number.parseInt(hex, 16));
    return new TextDecoder().decode(bytes);
  });
}

/** A path's segments as some app might read them: decoded, without `;parameters`, and split on either slash. */
export function looseSegments(target: string): string[] {
  return decode(withoutQuery(target).split('#', 1)[0] as string)
    .split(/[/\\]/)
    .map((segment) => segment.split(';', 1)[0] as string)
    .filter((segment) => segment !== '' && segment !== '.');
}

export function resolveParents(segments: string[]): string[] {
  const resolved: string[] = [];
  for (const segment of segments) {
    if (segment === '..') resolved.pop();
    else resolved.push(segment);
  }
  return resolved;
}

/**
 * The forms of a path that rules are matched against: lower case, with no escapes and no repeated or final slash. Apps
 * differ on whether `..` goes up, so such a path has both forms, and a rule that fits either applies.
 */
export function canonicalPaths(target: string): string[] {
  const path = withoutQuery(target);
  if (ALREADY_CANONICAL.test(path)) return [path];
  const segments = looseSegments(path);
  const forms = segments.includes('..') ? [resolveParents(segments), segments] : [segments];
  return forms.map((form) => `/${form.join('/')}`.toLowerCase());
}

export interface PathRule {
  /** The whole segments before the first `*`. Every path that fits begins with them. */
  prefix: string;
  fits(this: void, canonicalPath: string): boolean;
}

/** A `*` stands for any part of one segment or, at the end, for all that follows: `/a/*` fits `/a`, `/a/b` and `/a/b/c`. */
export function compilePathRule(rule: string): PathRule {
  const pattern = canonicalPaths(rule.replace(/\*+/g, '*'))[0] as string;
  const star = pattern.indexOf('*');
  if (star < 0) return { prefix: pattern === '/' ? '' : pattern, fits: (path) => path === pattern };
  const wanted = pattern.split('/').map((segment) => segment.split('*'));
  const isOpenEnded = pattern.endsWith('*');
  const required = pattern.endsWith('/*') ? wanted.slice(0, -1) : wanted;
  const prefix = pattern.slice(0, pattern.lastIndexOf('/', star));
  if (pattern === `${prefix}/*`) {
    return {
      prefix,
      fits: (path) => path.startsWith(prefix) && (path.length === prefix.length || path[prefix.length] === '/'),
    };
  }
  const fits = (path: string) => {
    const segments = path.split('/');
    if (isOpenEnded ? segments.length < required.length : segments.length !== required.length) return false;
    return required.every((pieces, i) => fitsPieces(segments[i] as string, pieces));
  };
  return { prefix, fits };
}

/** Whether text is the given pieces with anything between them. It takes linear time, which a regular expression may not. */
export function fitsPieces(text: string, pieces: string[]): boolean {
  const [first = '', ...rest] = pieces;
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const piece of rest) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}
