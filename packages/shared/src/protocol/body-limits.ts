export const DEFAULT_MAX_BODY_BYTES = 1024 * 1024;

/** The most that a policy may allow. With its headers, such a body still fits one message on the link. */
export const LARGEST_BODY_BYTES = 3 * 1024 * 1024;
