(binary_expression operator: ["<" "<=" ">" ">="] @boundary)
(binary_expression operator: ["==" "!="] @equality)
(binary_expression operator: ["&&" "||"] @logic)
(binary_expression operator: ["+" "-" "*"] @arithmetic)
(if_statement condition: (_) @condition consequence: (_) @body)
(int_literal) @number
[(true) (false)] @truth
[(expression_statement (call_expression)) (inc_statement) (dec_statement)] @statement
(statement_list (assignment_statement right: (_ [(identifier) (call_expression) (selector_expression)])) @statement)

[(comment) (import_declaration) (type_declaration)] @ignored
((call_expression function: (_) @_callee arguments: (_) @ignored)
  (#match? @_callee "^(fmt\\.Errorf|errors\\.\\w+|panic|make|time\\.Sleep|.*\\.Grow|.*[eE]rrorf|.*panicf)$"))
((expression_statement (call_expression function: (_) @_callee)) @ignored (#match? @_callee "(?i)^(\\w+\\.)*[a-z]*log(ger|rus)?\\."))
