/** @type {import('next').NextConfig} */
export default {
  poweredByHeader: false,
  agentRules: false,
  // `npm run typecheck` checks the types; doing so again would double the time to a first start.
  typescript: { ignoreBuildErrors: true },
  experimental: { turbopackFileSystemCacheForBuild: false },
};
