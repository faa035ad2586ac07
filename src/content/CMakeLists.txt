kiln_add_part(content FOLDERS store USES kiln::system kiln::core)
kiln_add_subfolders(.)
