import { withoutQuery } from '@ballast/shared/policies/path-rule';

const MAX_SEGMENTS = 4;
const WORD = /^(?!.{41})([a-z_.-]|(?<![a-z])v\d)*$/i;
const ALL_WORDS = /^(\/[a-z_.-]{0,40}){1,4}$/i;

/** A path with its identifiers taken out, such as `/products/:id`: few enough to count by, and free of users' data. */
export function routeShape(target: string): string {
  const path = withoutQuery(target);
  if (ALL_WORDS.test(path) || path === '*') return path;
  const [, ...segments] = path.split('/', MAX_SEGMENTS + 2);
  const shape = segments.slice(0, MAX_SEGMENTS).map((segment) => (WORD.test(segment) ? segment : ':id'));
  return `/${shape.join('/')}${segments.length > MAX_SEGMENTS ? '/*' : ''}`;
}
