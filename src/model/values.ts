/** Helm values, or any other parsed mapping. Nothing in it is trusted to have the type that it should. */
export type Values = Record<string, unknown>;

export type PathStep = string | number;
