# `scripts/build vsix` packages the extension for VS Code. It needs npm, and Node 20 or later.
set(extension vscode/extension.js vscode/package.json vscode/package-lock.json
  ${PROJECT_SOURCE_DIR}/LICENSE)
set(stage ${CMAKE_CURRENT_BINARY_DIR}/vscode)
set(in_stage ${CMAKE_COMMAND} -E chdir ${stage})
set(vsix ${PROJECT_BINARY_DIR}/tma-advise.vsix)
add_custom_command(OUTPUT ${vsix} DEPENDS ${extension} VERBATIM
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${stage}
  COMMAND ${CMAKE_COMMAND} -E copy ${extension} ${stage}
  COMMAND ${in_stage} npm ci --ignore-scripts --no-audit --no-fund
  COMMAND ${in_stage} npx --yes --ignore-scripts @vscode/vsce@3.9.2 package ${PROJECT_VERSION}
    --no-update-package-json --allow-missing-repository --out ${vsix})
add_custom_target(vsix DEPENDS ${vsix})
