import { expect, test } from 'vitest';
import { checkSettings } from './settings.ts';

test('a short admin token is refused wherever others could guess at it', () => {
  const check = (settings) => () => checkSettings({ secret: 's'.repeat(32), adminToken: 'short', ...settings });
  expect(check({ host: '127.0.0.1' })).not.toThrow();
  expect(check({ host: '0.0.0.0' })).toThrow('BALLAST_ADMIN_TOKEN');
  expect(check({ host: '127.0.0.1', publicUrl: 'https://ballast.example' })).toThrow('BALLAST_ADMIN_TOKEN');
});
