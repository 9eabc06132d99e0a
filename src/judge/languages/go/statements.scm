(statement_list (_) @statement)
[(function_declaration) (method_declaration) (func_literal)] @function
[(comment) (package_clause) (import_declaration) (empty_statement)] @inert
(package_clause) @imports

[(function_declaration result: (_)? @result body: (_) @body) (method_declaration result: (_)? @result body: (_) @body)]
