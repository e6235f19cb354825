/**
 * Settings for a function that must follow its indexes. A plan is kept for the life of a connection,
 * and one made from the statistics of a small list would scan the list once it has grown.
 */
export const byIndex = `
  set plan_cache_mode = force_generic_plan
  set enable_seqscan = off
  set enable_bitmapscan = off
  set jit = off`;
