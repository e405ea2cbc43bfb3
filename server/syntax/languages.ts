import path from "node:path";

export interface Grammar {
  /** Names the file `tree-sitter-NAME.wasm`. */
  readonly name: string;
  readonly extensions: readonly string[];
  /** The node types that an outline lists. Without any, there is no outline. */
  readonly declarations: readonly string[];
  /** The node types that an outline looks inside. Function bodies are not among them. */
  readonly containers: readonly string[];
  /** The grammar is only a near fit, so its parse errors mean nothing. */
  readonly approximate?: boolean;
}

const words = (text: string): string[] => text.split(/\s+/).filter(Boolean);

const grammar = (name: string, extensions: string, declarations = "", containers = ""): Grammar => ({
  name,
  extensions: words(extensions),
  declarations: words(declarations),
  containers: words(containers),
});

const SCRIPT = [
  `function_declaration generator_function_declaration function_signature class_declaration abstract_class_declaration
   interface_declaration type_alias_declaration enum_declaration internal_module module lexical_declaration
   variable_declaration method_definition abstract_method_signature method_signature public_field_definition
   field_definition export_statement ambient_declaration decorator`,
  `export_statement ambient_declaration class class_declaration abstract_class_declaration class_body internal_module
   module statement_block expression_statement`,
] as const;

const C_FAMILY = [
  `function_definition declaration class_specifier struct_specifier union_specifier enum_specifier namespace_definition
   template_declaration type_definition alias_declaration concept_definition field_declaration preproc_function_def`,
  `namespace_definition declaration_list template_declaration class_specifier struct_specifier field_declaration_list
   field_declaration linkage_specification preproc_if preproc_ifdef preproc_else preproc_elif`,
] as const;

const GRAMMARS: readonly Grammar[] = [
  grammar("typescript", "ts mts cts", ...SCRIPT),
  grammar("tsx", "tsx", ...SCRIPT),
  grammar("javascript", "js mjs cjs jsx", ...SCRIPT),
  grammar(
    "python",
    "py pyi",
    "function_definition class_definition decorated_definition",
    "class_definition decorated_definition block if_statement elif_clause else_clause try_statement except_clause",
  ),
  grammar("go", "go", "function_declaration method_declaration type_declaration const_declaration var_declaration"),
  grammar(
    "rust",
    "rs",
    `function_item function_signature_item struct_item enum_item union_item trait_item impl_item mod_item type_item
     const_item static_item macro_definition`,
    "impl_item trait_item mod_item foreign_mod_item declaration_list",
  ),
  grammar(
    "java",
    "java",
    `class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration
     method_declaration constructor_declaration compact_constructor_declaration field_declaration`,
    `class_declaration interface_declaration enum_declaration record_declaration class_body interface_body enum_body
     enum_body_declarations`,
  ),
  grammar("cpp", "cpp cc cxx hpp hh hxx", ...C_FAMILY),
  { ...grammar("cpp", "c h", ...C_FAMILY), approximate: true },
  grammar(
    "c-sharp",
    "cs",
    `namespace_declaration class_declaration struct_declaration interface_declaration enum_declaration
     record_declaration method_declaration constructor_declaration property_declaration`,
    "namespace_declaration class_declaration struct_declaration interface_declaration record_declaration declaration_list",
  ),
  grammar(
    "ruby",
    "rb",
    "class module method singleton_method singleton_class",
    "class module singleton_class body_statement",
  ),
  grammar(
    "php",
    "php",
    "function_definition class_declaration interface_declaration trait_declaration enum_declaration method_declaration",
    "namespace_definition compound_statement class_declaration interface_declaration trait_declaration declaration_list",
  ),
  grammar("bash", "sh bash", "function_definition"),
  grammar("css", "css"),
];

export function grammarFor(file: string): Grammar | undefined {
  const extension = path.extname(file).slice(1).toLowerCase();
  return GRAMMARS.find(({ extensions }) => extensions.includes(extension));
}

export const outlinedExtensions = (): string[] =>
  GRAMMARS.flatMap(({ extensions, declarations }) => (declarations.length > 0 ? extensions : []));
