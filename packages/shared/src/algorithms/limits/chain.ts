export interface Link<Item> {
  older: Item | undefined;
  newer: Item | undefined;
}

/** A doubly linked list whose items carry their own links, so that adding and removing are O(1) and allocate nothing. */
export class Chain<Item extends Link<Item>> {
  oldest: Item | undefined;
  newest: Item | undefined;

  push(item: Item): void {
    item.older = this.newest;
    if (this.newest) this.newest.newer = item;
    else this.oldest = item;
    this.newest = item;
  }

  remove(item: Item): void {
    if (item.older) item.older.newer = item.newer;
    else this.oldest = item.newer;
    if (item.newer) item.newer.older = item.older;
    else this.newest = item.older;
    item.older = item.newer = undefined;
  }
}
