import type { Node } from "@vscode/tree-sitter-wasm";

/** How to find one language's declarations in its tree. */
export interface DeclarationRules {
  /** By node type. */
  readonly nodes: Readonly<Record<string, Rule>>;
  /** Node types that belong to the declaration within them, as `template <…>` does. */
  readonly wrappers?: readonly string[];
  /** Node types that belong to the declaration below them. */
  readonly comments: readonly string[];
  readonly decorators?: readonly string[];
  /** Rewrites what would mislead the grammar. Every line keeps its number. */
  readonly simplify?: (source: string) => string;
}

/** `inFunction` says that the node is in code that runs later, where a variable is no declaration. */
export type Rule = (node: Node, inFunction: boolean) => Meaning | undefined;

export interface Meaning {
  /** What it declares. Without any, the node only encloses. */
  readonly names?: readonly Name[];
  /** The names are all of one thing, as in `a = b = function c() {}`. */
  readonly areAliases?: boolean;
  /** An outline has its rows. */
  readonly listed?: boolean;
  /** It adds to something that is declared elsewhere, so a name finds it only for want of that. */
  readonly secondary?: boolean;
  /** What is declared in a "function" is local. In a "callback", such as a group of tests, only variables are. */
  readonly encloses?: "function" | "callback";
}

export type Name = Node | string | null | undefined;

export const field = (node: Node | null | undefined, name: string): Node | undefined =>
  node?.childForFieldName(name) ?? undefined;

export const fields = (node: Node, name: string): Node[] =>
  node.childrenForFieldName(name).filter((child): child is Node => child?.isNamed === true);

export const childrenOf = (node: Node | null | undefined, type?: string): Node[] =>
  node?.namedChildren.filter((child): child is Node => child !== null && (!type || child.type === type)) ?? [];

export const listed: Rule = (node) => ({ names: [field(node, "name")], listed: true });

/** Found by name, but too small a thing for an outline. */
export const member: Rule = (node) => ({ names: fields(node, "name") });

export const callable: Rule = (node) => ({ names: [field(node, "name")], listed: true, encloses: "function" });

export const closure: Rule = () => ({ encloses: "function" });

export const unlessLocal =
  (rule: Rule): Rule =>
  (node, inFunction) =>
    inFunction ? undefined : rule(node, inFunction);

/** Gives one rule to several node types. */
export const each = (types: string, rule: Rule): Record<string, Rule> =>
  Object.fromEntries(types.split(/\s+/).map((type) => [type, rule]));
