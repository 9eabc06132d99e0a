[(module (_) @statement) (block (_) @statement)]
[(function_definition) (decorated_definition definition: (function_definition))] @function
[(function_definition) (class_definition) (decorated_definition) (try_statement) (case_clause)] @declaration
[(if_statement condition: (_) @head) (elif_clause condition: (_) @head) (while_statement condition: (_) @head)
  (for_statement right: (_) @head)] @owner
(match_statement . subject: (_) @head) @owner
(with_statement (with_clause . (with_item value: (as_pattern . (_) @head)))) @owner
(with_statement (with_clause . (with_item value: [(call) (identifier) (attribute)] @head))) @owner
[(with_statement) (match_statement)] @declaration

[(comment) (line_continuation) (import_statement) (import_from_statement) (future_import_statement) (pass_statement)
  (global_statement) (nonlocal_statement)] @inert
(expression_statement . [(string) (ellipsis)] .) @inert
((expression_statement (assignment left: (identifier) @_name)) @inert (#eq? @_name "__all__"))
((if_statement condition: (_) @_test) @inert (#match? @_test "^(\\w+\\.)?TYPE_CHECKING$"))

((function_definition body: (block (raise_statement) @inert .)) (#match? @inert "^raise NotImplementedError"))
