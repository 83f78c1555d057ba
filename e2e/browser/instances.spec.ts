import { consulIsMissing, expect, expectApplied, submitDialog, test } from './demo.ts';

test.skip(consulIsMissing, 'Consul is missing');

test('a drained instance gets no calls until it is undrained', async ({ page, shop }) => {
  // The instances of orders take turns and are never ejected, so a broken one fails checkouts for as long as it is called.
  const checkoutsWork = async () => {
    for (let call = 0; call < 8; call++) if ((await shop.checkout()).status !== 200) return false;
    return true;
  };
  await page.goto('/services/orders');
  const rows = page.getByRole('table', { name: 'Instances' }).getByRole('row').filter({ hasText: 'mutual TLS' });
  await expect(rows).toHaveCount(2);

  const id = await shop.meshIdOf('orders-1');
  const row = rows.filter({ has: page.getByText(id, { exact: true }) });
  await shop.setFault('orders-1', 'errors');
  await expect(row).toContainText('Passing');
  await expect.poll(checkoutsWork).toBe(false);

  await row.getByRole('button', { name: 'Drain' }).click();
  await submitDialog(page, 'Drain', { Reason: 'Bad deploy' });
  await expectApplied(page, `Instance ${id} of orders is drained`);
  expect(await checkoutsWork()).toBe(true);
  await expect(row).toContainText('Drained');

  await row.getByRole('button', { name: 'Undrain' }).click();
  await expectApplied(page, 'takes calls again');
  await expect.poll(checkoutsWork).toBe(false);
});
