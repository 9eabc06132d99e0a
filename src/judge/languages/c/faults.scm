(binary_expression operator: ["<" "<=" ">" ">="] @boundary)
(binary_expression operator: ["==" "!="] @equality)
(binary_expression operator: ["&&" "||"] @logic)
(binary_expression operator: ["+" "-" "*"] @arithmetic)
(if_statement condition: (condition_clause value: (expression) @condition) consequence: (_) @body)
(conditional_expression condition: (_) @condition)
(number_literal) @number
[(true) (false)] @truth
(compound_statement [(expression_statement [(call_expression) (update_expression) (assignment_expression)]) (throw_statement)] @statement)

[(comment) (preproc_include) (template_argument_list) (static_assert_declaration) (attribute_declaration)] @ignored
[(preproc_if condition: (_) @ignored) (array_declarator size: (_) @ignored) (throw_statement (call_expression arguments: (_) @ignored))]
((expression_statement) @ignored (#match? @ignored "^(assert\\(|free\\(|(?i:\\w*log\\w*)(\\(|::)|fprintf\\(stderr|std::cerr|perror\\(|[\\w.]+\\.reserve\\()"))
