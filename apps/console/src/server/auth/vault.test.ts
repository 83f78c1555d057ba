import { expect, test } from 'vitest';
import { Vault } from './vault.ts';

test('what is sealed opens only with its secret and purpose, in its place, and digests differ likewise', () => {
  const vault = new Vault('secret', 'purpose');
  const sealed = vault.seal(Buffer.from('session=1'), 'row');
  expect(sealed.includes('session')).toBe(false);
  expect(new Vault('secret', 'purpose').open(sealed, 'row').toString()).toBe('session=1');
  expect(vault.open(sealed, 'another row')).toBeUndefined();
  for (const other of [new Vault('another', 'purpose'), new Vault('secret', 'another')]) {
    expect(other.open(sealed, 'row')).toBeUndefined();
    expect(other.digest('text')).not.toBe(vault.digest('text'));
  }
});
