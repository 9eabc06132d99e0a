[(block (statement) @statement) (constructor_body (statement) @statement) (switch_block_statement_group (statement) @statement)]
[(method_declaration) (constructor_declaration) (compact_constructor_declaration)] @function
[(line_comment) (block_comment) (package_declaration) (import_declaration)] @inert
