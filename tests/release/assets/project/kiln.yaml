shaders: [{ name: a, source: a.comp, format: other, command: [./cc.sh, "{source}", "{output}"] }]
