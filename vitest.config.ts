import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const integration = ['**/*.int.test.ts', 'e2e/**/*.test.ts'];

export default defineConfig({
  test: {
    // Integration tests mostly wait, so even two cores carry two files at once.
    maxWorkers: Math.min(Math.max(availableParallelism() - 1, 2), 8),
    projects: [
      // The limits are for a hang; a loaded machine must stay well inside them.
      {
        test: {
          name: 'unit',
          include: ['**/*.test.ts'],
          exclude: ['**/node_modules/**', ...integration],
          testTimeout: 30_000,
        },
      },
      { test: { name: 'integration', include: integration, testTimeout: 60_000, hookTimeout: 90_000 } },
    ],
  },
});
