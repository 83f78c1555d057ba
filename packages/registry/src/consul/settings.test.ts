import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { consulSettings } from './settings.ts';

test.each([
  [{}, 'http://127.0.0.1:8500/v1'],
  [{ CONSUL_HTTP_ADDR: ' consul:8500/ ' }, 'http://consul:8500/v1'],
  [{ CONSUL_HTTP_ADDR: '[::1]:8501', CONSUL_HTTP_SSL: 'true' }, 'https://[::1]:8501/v1'],
  [{ CONSUL_HTTP_ADDR: 'HTTPS://gateway.example/consul' }, 'https://gateway.example/consul/v1'],
])('%o means %s', (env, baseUrl) => {
  expect(consulSettings(env).baseUrl).toBe(baseUrl);
});

test('reads a token file as an editor saves it, in preference to the variable', () => {
  const folder = mkdtempSync(join(tmpdir(), 'ballast-settings-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'token');
  writeFileSync(file, '\ufefffrom-file\r\n');
  const { headers } = consulSettings({ CONSUL_HTTP_TOKEN_FILE: file, CONSUL_HTTP_TOKEN: 'other' });
  expect(headers).toEqual({ 'x-consul-token': 'from-file' });
});

test.each([
  [{ CONSUL_HTTP_ADDR: 'ftp://consul' }, 'CONSUL_HTTP_ADDR must be'],
  [{ CONSUL_HTTP_ADDR: 'consul:port' }, 'CONSUL_HTTP_ADDR must be'],
  [{ CONSUL_HTTP_SSL: 'maybe' }, 'CONSUL_HTTP_SSL must be true or false'],
  [{ CONSUL_HTTP_TOKEN: 'SecretID: abc' }, 'the token alone'],
  [{ CONSUL_HTTP_SSL: '1', CONSUL_CACERT: '/no/such/file' }, 'Cannot read CONSUL_CACERT'],
  [{ CONSUL_HTTP_SSL: '1', CONSUL_CLIENT_KEY: 'key.pem' }, 'Set both'],
])('refuses %o', (env, message) => {
  expect(() => consulSettings(env)).toThrow(message);
});
