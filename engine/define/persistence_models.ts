export const PERSISTENCE_MODELS = ["posix", "ext4"] as const;
export type PersistenceModel = typeof PERSISTENCE_MODELS[number];
