import { diffLines } from 'diff';
import { stringify } from 'yaml';

/** Past this many changed lines the search stops, and the whole document is shown as replaced. */
const MAX_EDIT_LINES = 500;
const LEADING_KEYS = ['kind', 'name', 'service', 'caller', 'match', 'mode'];

/** The database does not keep the order of keys, so both sides are given the same one. */
function toYaml(document: unknown): string {
  if (document === undefined || document === null) return '';
  const rank = (key: unknown) => (LEADING_KEYS.indexOf(String(key)) + 1 || 9) + String(key);
  return stringify(document, { sortMapEntries: (a, b) => rank(a.key).localeCompare(rank(b.key)) });
}

/** Two versions of a document as YAML. Either may be absent. */
export function Diff({ before, after }: { before: unknown; after: unknown }) {
  const [from, to] = [toYaml(before), toYaml(after)];
  const parts = diffLines(from, to, { maxEditLength: MAX_EDIT_LINES }) ?? [
    { value: from, added: false, removed: true },
    { value: to, added: true, removed: false },
  ];
  return (
    <pre tabIndex={0} className="max-h-96 overflow-auto rounded-md border bg-card py-1.5 text-xs leading-5">
      {parts.map(({ value, added, removed }, index) => {
        const [sign, look] = added ? ['+', 'tinted tone-good'] : removed ? ['-', 'tinted tone-bad'] : [' ', ''];
        return (
          <code key={index} className={`block w-max min-w-full px-2 ${look}`}>
            {value.trimEnd().replace(/^/gm, `${sign} `)}
          </code>
        );
      })}
    </pre>
  );
}
