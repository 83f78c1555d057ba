import { defineConfig } from 'vitest/config';

const integration = ['**/*.int.test.ts', 'e2e/**/*.test.ts'];

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['**/*.test.ts'], exclude: ['**/node_modules/**', ...integration] } },
      { test: { name: 'integration', include: integration, testTimeout: 60_000, hookTimeout: 90_000 } },
    ],
  },
});
