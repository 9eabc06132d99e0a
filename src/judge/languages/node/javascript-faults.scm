(binary_expression operator: ["<" "<=" ">" ">="] @boundary)
(binary_expression operator: ["==" "!=" "===" "!=="] @equality)
(binary_expression operator: ["&&" "||"] @logic)
(binary_expression operator: ["+" "-" "*"] @arithmetic)
(if_statement condition: (_ (_) @condition) consequence: (_) @body)
(ternary_expression condition: (_) @condition)
(return_statement (_) @returned)
(number) @number
[(true) (false)] @truth
(statement_block [(expression_statement [(call_expression) (await_expression) (augmented_assignment_expression) (update_expression)])
  (throw_statement)] @statement)
(statement_block
  (expression_statement (assignment_expression right: [(identifier) (call_expression) (member_expression)])) @statement)

[(comment) (import_statement) (export_clause)] @ignored
((variable_declarator value: (_) @_value) @ignored (#match? @_value "^require\\("))
((new_expression constructor: (_) @_class arguments: (_) @ignored) (#match? @_class "Error$"))
((expression_statement (call_expression function: (_) @_callee)) @ignored
  (#match? @_callee "(?i)^(\\w+\\.)*(console\\.(debug|warn|error|info|trace)|_*log(ger)?\\.\\w+|debug|deprecate|emitWarning)$"))
