import { Search } from 'lucide-react';
import { useUrlParam } from './use-url-param.ts';

export function useSearch() {
  const search = useUrlParam('q')[0].trim();
  const matches = (...texts: (string | undefined)[]) => texts.join(' ').toLowerCase().includes(search.toLowerCase());
  return { search, matches };
}

/** Keeps its text in the address, where `useSearch` reads it. */
export function SearchBox({ label }: { label: string }) {
  const [search, setSearch] = useUrlParam('q');
  const [, setPage] = useUrlParam('page');
  return (
    <div className="relative w-full sm:max-w-xs">
      <Search className="pointer-events-none absolute top-2.5 left-2.5 size-4 text-muted" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        defaultValue={search}
        onChange={(event) => {
          setSearch(event.target.value);
          setPage('');
        }}
        className="control pl-8"
      />
    </div>
  );
}
