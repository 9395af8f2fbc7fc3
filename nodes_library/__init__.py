"""What a node is: the node types, their tools, model access and templates."""
