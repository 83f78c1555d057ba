import { Button } from './button.tsx';
import { useSearch } from './search-box.tsx';
import { useUrlParam } from './use-url-param.ts';

/** The search and the page that the address names, for a list that the server pages. */
export function usePagedSearch(): { search: string; page: number } {
  const [typed] = useUrlParam('page');
  return { search: useSearch().search, page: /^[1-9]\d{0,4}$/.test(typed) ? Number(typed) : 1 };
}

export function Pager({ page, pageCount, matching }: { page: number; pageCount: number; matching: number }) {
  const [, setPage] = useUrlParam('page');
  if (pageCount === 1) return null;
  return (
    <nav aria-label="Paging" className="flex items-center justify-end gap-2 text-[13px] text-muted">
      Page {page} of {pageCount} · {matching.toLocaleString('en')} in all
      <Button disabled={page === 1} onClick={() => setPage(page > 2 ? String(page - 1) : '')}>
        Previous
      </Button>
      <Button disabled={page === pageCount} onClick={() => setPage(String(page + 1))}>
        Next
      </Button>
    </nav>
  );
}
