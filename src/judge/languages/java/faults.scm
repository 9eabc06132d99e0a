(binary_expression operator: ["<" "<=" ">" ">="] @boundary)
(binary_expression operator: ["==" "!="] @equality)
(binary_expression operator: ["&&" "||"] @logic)
(binary_expression operator: ["+" "-" "*"] @arithmetic)
(if_statement condition: (_ (_) @condition) consequence: (_) @body)
(ternary_expression condition: (_) @condition)
(decimal_integer_literal) @number
[(true) (false)] @truth
(block [(expression_statement [(method_invocation) (update_expression)]) (throw_statement)] @statement)

[(line_comment) (block_comment) (import_declaration) (annotation) (marker_annotation) (type_arguments) (assert_statement)] @ignored
((object_creation_expression type: (_) @_class arguments: (_) @ignored) (#match? @_class "(Exception|Error|Builder|List<.*|Map<.*)$"))
((expression_statement) @ignored (#match? @ignored "^(?i:_*log(ger)?)\\."))
