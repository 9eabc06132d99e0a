[(compound_statement (statement) @statement) (colon_block (statement) @statement) (case_statement (statement) @statement)
  (default_statement (statement) @statement)]
[(function_definition) (method_declaration) (anonymous_function)] @function
[(comment) (namespace_use_declaration) (empty_statement)] @inert
(text_interpolation) @opaque
