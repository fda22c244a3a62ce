"""What every service needs: settings, tokens, logs, an HTTP server, a life cycle and durable files."""
