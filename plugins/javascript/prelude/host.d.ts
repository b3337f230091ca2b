/** The engine's one native function; see src/host.rs. The prelude's files share one scope. */
declare function host(name: string, ...args: unknown[]): any;

/** The engine has this, and TypeScript's library not yet. */
interface RegExpConstructor {
  escape(text: string): string;
}
