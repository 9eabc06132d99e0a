[(program (_) @statement) (statement_block (_) @statement) (switch_case body: (_) @statement) (switch_default body: (_) @statement)]
[(if_statement consequence: [(expression_statement) (return_statement) (throw_statement) (break_statement) (continue_statement)] @alone)
  (else_clause [(expression_statement) (return_statement) (throw_statement) (break_statement) (continue_statement)] @alone)]
(arrow_function body: (expression) @head @owner)

[(function_declaration) (generator_function_declaration) (function_expression) (arrow_function) (method_definition)] @function
[(function_declaration) (generator_function_declaration) (class_declaration)] @declaration
(export_statement [(function_declaration) (generator_function_declaration) (function_expression) (arrow_function)]) @function @declaration
(export_statement (class_declaration)) @declaration
(program
  [(lexical_declaration . (variable_declarator value: [(arrow_function) (function_expression)]) .)
   (export_statement (lexical_declaration . (variable_declarator value: [(arrow_function) (function_expression)]) .))
   (expression_statement (assignment_expression right: [(arrow_function) (function_expression)]))] @function @declaration)

[(comment) (hash_bang_line) (import_statement) (empty_statement) (export_statement (export_clause)) (export_statement source: (_))
  (expression_statement (string))] @inert
((lexical_declaration (variable_declarator value: (_) @_value)) @inert (#match? @_value "^require\\([^()]*\\)$"))
((expression_statement) @inert (#match? @inert "^module\\.exports = \\{[\\w\\s,]*\\};?$"))
