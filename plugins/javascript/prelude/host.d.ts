/** The engine's one native function; see src/host.rs. The prelude's files share one scope. */
declare function host(name: string, ...args: unknown[]): any;
