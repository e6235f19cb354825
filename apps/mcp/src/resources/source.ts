/** Text resources of one kind, such as tasks. Each method ignores a URI of another kind. */
export interface ResourceSource {
  templates: { uriTemplate: string; name: string; description: string }[];
  /** A bounded number of the resources most worth showing. The templates reach the rest. */
  list(): Promise<{ uri: string; name: string; description?: string }[]>;
  /** Undefined when there is no such resource. */
  read(uri: string): Promise<string | undefined>;
  /** Calls the listener after each change from when this resolves, until it is stopped. */
  watch(uri: string, listener: () => void): Promise<(() => void) | undefined>;
}
