import sys

# A file of the workspace must not stand in for a module that is imported here.
sys.path = [folder for folder in sys.path if folder]
tools = sys.modules["hermes_tools"] = type(sys)("hermes_tools")
exec(compile(sys.argv[1], "hermes_tools", "exec"), vars(tools))
tools._run(tools._ask({}))
