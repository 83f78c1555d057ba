import { test as base, expect, type Page } from '@playwright/test';
import { consulIsMissing, type Mesh, startMesh } from '../harness/mesh.ts';

export { consulIsMissing, expect };

/** The shop as a customer and its control page reach it. Its addresses are read anew after a restart. */
function shopOf(mesh: Mesh) {
  async function call(path: string, init?: RequestInit) {
    const reply = await fetch(new URL(path, mesh.demoUrl), init);
    return { status: reply.status, text: await reply.text() };
  }
  const shop = {
    home: () => call('/'),
    checkout: () => call('/checkout', { method: 'POST', body: new URLSearchParams({ product: 'anchor' }) }),
    async setFault(target: string, fault: 'none' | 'errors' | 'slow' | 'down' | 'deliveries') {
      const request = {
        method: 'PUT',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ fault }),
      };
      const reply = await fetch(new URL(`/api/services/${target}`, mesh.demoControlUrl), request);
      expect(reply.status, await reply.text()).toBe(200);
    },
    /** What the console calls one of the shop's instances. */
    async meshIdOf(id: string) {
      const { instances } = await (await fetch(new URL('/api/state', mesh.demoControlUrl))).json();
      return instances.find((instance) => instance.id === id).meshId;
    },
    async works() {
      await expect.poll(async () => [(await shop.home()).status, (await shop.checkout()).status]).toEqual([200, 200]);
    },
  };
  return shop;
}

interface Shared {
  mesh: Mesh;
  adminState: object;
}

/** Every test starts signed in as the first admin, on a shop that works, and must leave no override behind. */
export const test = base.extend<{ shop: ReturnType<typeof shopOf> }, Shared>({
  mesh: [
    async ({ playwright: _playwright }, use) => {
      const mesh = await startMesh({ demo: true });
      await use(mesh);
      await mesh.stop();
    },
    { scope: 'worker', timeout: 240_000 },
  ],
  adminState: [
    async ({ browser, mesh }, use) => {
      const page = await browser.newPage();
      await page.goto(mesh.signInLink);
      await expect(page.getByRole('heading', { name: 'Map' })).toBeVisible();
      const state = await page.context().storageState();
      await page.close();
      await use(state);
    },
    { scope: 'worker' },
  ],
  baseURL: ({ mesh }, use) => use(mesh.url),
  storageState: ({ adminState }, use) => use(adminState),
  page: async ({ page }, use) => {
    const errors: Error[] = [];
    page.on('pageerror', (error) => errors.push(error));
    await use(page);
    expect(errors).toEqual([]);
  },
  shop: [
    async ({ mesh }, use) => {
      const shop = shopOf(mesh);
      await shop.works();
      await use(shop);
      await shop.setFault('all', 'none');
    },
    { auto: true },
  ],
});

export const banner = (page: Page) => page.getByRole('region', { name: 'Active overrides' });
export const toasts = (page: Page) => page.getByRole('region', { name: /Notifications/ });

/** Waits for the report of a change, and for every agent that it concerns to have applied it. */
export async function expectApplied(page: Page, summary: string) {
  const toast = toasts(page).getByRole('listitem').filter({ hasText: summary });
  await expect(toast).toContainText(/applied on ([1-9]\d*) of \1 agents?/);
}

/** Fills the open dialog's fields by their labels, and submits it. */
export async function submitDialog(page: Page, button: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog');
  for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(text);
  await dialog.getByRole('button', { name: button, exact: true }).click();
  await expect(dialog.getByRole('button', { name: 'Cancel' })).toBeHidden();
}
