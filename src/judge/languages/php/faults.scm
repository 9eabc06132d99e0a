(binary_expression operator: ["<" "<=" ">" ">="] @boundary)
(binary_expression operator: ["==" "!=" "===" "!=="] @equality)
(binary_expression operator: ["&&" "||" "and" "or"] @logic)
(binary_expression operator: ["+" "-" "*"] @arithmetic)
[(if_statement condition: (_ (_) @condition) body: (_) @body) (else_if_clause condition: (_ (_) @condition) body: (_) @body)]
(conditional_expression condition: (_) @condition body: (_))
(integer) @number
(boolean) @truth
(compound_statement
  (expression_statement [(function_call_expression) (member_call_expression) (scoped_call_expression) (update_expression)
    (augmented_assignment_expression) (throw_expression)]) @statement)

[(comment) (namespace_use_declaration) (attribute_list) (declare_statement)] @ignored
((object_creation_expression (arguments) @ignored) @_new (#match? @_new "^new [\\\\\\w]*(Exception|Error)\\b"))
((expression_statement) @ignored (#match? @ignored "^(error_log|Log::|\\$(this->)?logger->|u?sleep\\()"))
